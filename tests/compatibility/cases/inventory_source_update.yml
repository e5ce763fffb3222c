---
- case: no wait
  args: {name: Cloud, inventory: Web}
  awx: {changed: true, keys: [id, status]}
- case: success
  args: {inventory_source: Cloud, inventory: Web, organization: Default, wait: true, interval: 0.2}
  awx: {changed: true, keys: [RUN]}
- case: run failed
  args: {name: Broken, inventory: Web, wait: true, interval: 0.2}
  awx: {changed: true, keys: [RUN, job_data], msg: "The inventory_update - {'id': …}, failed"}
  differs:
    Inventory in `msg`: {msg: "The inventory_update - Web - Broken, failed. …"}
- case: timeout
  args: {name: Slow, inventory: Web, wait: true, timeout: 2, interval: 0.2}
  awx: {changed: true, keys: [RUN], msg: "Monitoring of inventory_update - {'id': …} aborted due to timeout"}
  differs:
    Inventory in `msg`: {msg: Monitoring of inventory_update - Web - Slow aborted due to timeout. …}
- case: source not found
  args: {name: Nothing, inventory: Web}
  awx: {msg: The specified inventory source was not found.}
- case: inventory not found
  args: {name: Cloud, inventory: Nothing}
  awx: {msg: "The specified inventory, {}, was not found."}
  differs:
    Inventory in `msg`: {msg: "The specified inventory, Nothing, was not found. …"}
- case: check mode
  check_mode: true
  args: {name: Cloud, inventory: Web}
  awx: {changed: true}
- case: no source
  args: {inventory: Web}
  awx: {msg: "missing required arguments: name"}
  differs:
    No source:
      failed: false
      changed: true
      msg: (absent)
      writes: [&sync {to: POST /api/v2/inventory_sources/…/update/, body: {}}, *sync, *sync]
