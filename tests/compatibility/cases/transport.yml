---
- case: "401"
  tasks:
    workflow_launch: {name: Quick, wait: false}
    job_list: {status: failed}
  args: {controller_oauthtoken: stale-token}
  awx: {msg: Invalid authentication credentials for /api/v2/… (HTTP 401).}
- case: "401"
  tasks:
    job_wait: {job_id: 1}
  args: {controller_oauthtoken: stale-token}
  awx: {msg: Invalid authentication credentials for /api/v2/jobs/ (HTTP 401).}
  differs:
    Reads: {msg: Invalid authentication credentials for /api/v2/jobs/1/ (HTTP 401). …}
- case: "500"
  tasks: &tasks
    job_wait: {job_id: 1}
    workflow_launch: {name: Quick, wait: false}
    job_list: {status: failed}
  fault: {path: /api/v2/, status: 500}
  awx:
    msg: "The host sent back a server error (HTTP Error 500: Internal Server Error): /api/v2/…. Please check the logs…"
  differs:
    Transient faults: {msg: "No good answer from the controller …(HTTP 500)…"}
- case: "502"
  tasks: *tasks
  fault: {path: /api/v2/, status: 502}
  awx: &bad_gateway
    msg: "The host sent back a server error (HTTP Error 502: Bad Gateway): /api/v2/…. Please check the logs…"
  differs:
    Transient faults: {msg: "No good answer from the controller …(HTTP 502)…"}
- case: "504"
  tasks: *tasks
  fault: {path: /api/v2/, status: 504}
  awx:
    msg: "The host sent back a server error (HTTP Error 504: Gateway Time…out): /api/v2/…. Please check the logs…"
  differs:
    Transient faults: {msg: "No good answer from the controller …(HTTP 504)…"}
- case: reset
  tasks: *tasks
  fault: {path: /api/v2/, kind: reset}
  awx: {msg: "There was an unknown error when trying to connect to http://…: ConnectionResetError …reset by peer"}
  differs:
    Transient faults: {msg: "No good answer from the controller …reset by peer…"}
- case: silence
  tasks: *tasks
  args: {request_timeout: 0.5}
  fault: {path: /api/v2/, kind: stall}
  awx: {msg: "There was an unknown error when trying to connect to http://…: TimeoutError timed out"}
  differs:
    Transient faults: {msg: "No good answer from the controller …timed out…"}
- case: 200 with HTML
  tasks: *tasks
  fault: {path: /api/v2/, kind: html}
  awx: {msg: "Failed to parse the response json: Expecting value: line 1 column 1 (char 0)"}
  differs:
    Transient faults: {msg: "No good answer from the controller …not JSON…"}
- case: 429 with JSON during a wait
  tasks: &wait
    job_wait: {job_id: 3, interval: 0.2}
  fault: {path: /jobs/, nth: 3, count: 1000, status: 429, body: {detail: Request was throttled.}}
  awx: {crash: "'status'"}
  differs:
    Transient faults: {msg: "No good answer from the controller …(HTTP 429)…"}
- case: 429 with HTML during a wait
  tasks: *wait
  fault: {path: /jobs/, nth: 3, count: 1000, status: 429}
  awx: {crash: "'json'"}
  differs:
    Transient faults: {msg: "No good answer from the controller …(HTTP 429)…"}
- case: a single 502
  tasks:
    job_wait: {job_id: 1}
  fault: {path: /api/v2/, nth: 1, status: 502}
  awx: *bad_gateway
  differs:
    Transient faults: {failed: false, msg: (absent)}
- case: 502 after the launch
  tasks:
    workflow_launch: {name: Slow, interval: 0.2}
  fault: {path: /api/v2/workflow_jobs/*/, status: 502}
  awx: *bad_gateway
  differs:
    Transient faults: {msg: "No good answer from the controller …(HTTP 502)…"}
    Fault after a launch: {changed: true}
- case: behind the gateway
  tasks:
    job_wait: {job_id: 1}
  controller: {mode: gateway}
  awx: {msg: The requested object could not be found at /api/v2/jobs/.}
  differs:
    API base: {failed: false, msg: (absent)}
- case: no token for a password
  tasks:
    job_wait: {job_id: 1}
  controller: {token_endpoint: false}
  args: {controller_oauthtoken: null, controller_username: admin, controller_password: password}
  awx: {keys: [response], msg: "Failed to get token: HTTP Error 404: Not Found"}
  differs:
    Login: {failed: false, msg: (absent), response: (absent), writes.0.body.description: bide.awx task …}
