service: {flush: 0.2, grace: 2, log_level: warn}
pipeline:
  inputs:
    - {name: opentelemetry, listen: 127.0.0.1, port: 19881, http_server.workers: 2}
  outputs:
    - {name: 'null', match: '*'}
