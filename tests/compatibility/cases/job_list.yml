---
- case: success
  args: {status: failed}
  awx: &page {keys: [count, next, previous, results]}
- case: check mode
  check_mode: true
  args: {query: {name: Quick}}
  awx: *page
- case: no match
  args: {query: {name: Nothing}}
  awx: *page
- case: a middle page
  args: {page: 2, query: {page_size: 2}}
  awx: *page
- case: all pages
  args: {all_pages: true, query: {page_size: 2}}
  awx: *page
- case: unknown filter
  args: {query: {colour: red}}
  awx: {keys: [detail]}
  differs:
    Unknown filter: {failed: true, detail: (absent)}
- case: unknown filter with all_pages
  args: {all_pages: true, query: {colour: red}}
  awx: {crash: Expected list from API}
  differs:
    Unknown filter: {msg: The controller refused … Job has no field named 'colour'}
- case: page out of range
  args: {page: 99}
  awx: {msg: The requested object could not be found at /api/v2/jobs/.}
