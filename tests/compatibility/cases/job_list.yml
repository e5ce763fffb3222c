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
- case: a token that is a list
  args: {controller_oauthtoken: [dummy_token]}
  awx: {msg: The provided controller_oauthtoken type was not valid (list). Valid options are str or dict.}
- case: a mapping without a token
  args: {controller_oauthtoken: {not_token: This has no token entry}}
  awx: {msg: The provided dict in controller_oauthtoken did not properly contain the token entry}
