# BuildGrid's settings. tools/remote fills in the addresses at each start.
server:
  - !channel
    address: $address
    insecure-mode: $insecure
    credentials: $credentials
  - !channel
    address: $private_url
    insecure-mode: true

authorization:
  method: none

# Each action in flight and each worker holds a thread.
thread-pool-size: 1000

connections:
  - !sql-connection &database
    connection-string: $database_url
    pool-size: 10
    max-overflow: 40

# buildbox-casd keeps both across restarts, and within a size limit.
storages:
  - !remote-storage &storage
    url: $storage_url
    instance-name: ""

caches:
  - !remote-action-cache &results
    url: $storage_url
    instance-name: ""

schedulers:
  - !sql-scheduler &scheduler
    sql: *database
    storage: *storage
    action-cache: *results
    property-set: !dynamic-property-set
      match-property-keys: [gpu]
    # After so many seconds of silence, a worker's actions go to another.
    bot-session-keepalive-timeout: 30
    pruner-job-max-age: {days: 1}
    assigners:
      - !priority-age-assigner
        interval: 0.5
        failure-backoff: 1.0

instances:
  - name: ""
    services:
      - !action-cache
        cache: *results
      - !cas
        storage: *storage
      - !bytestream
        storage: *storage
      - !execution
        scheduler: *scheduler
