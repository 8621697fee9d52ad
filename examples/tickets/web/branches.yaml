- name: main
  commits:
    - message: List the concerts

# Only this repository has it, so the others give their fallbacks.
- name: feature/seat-map
  commits:
    - message: Draw the hall
      launch: { team: box-office, purpose: review }
      env: [{ workload: api, name: LOG_LEVEL, value: debug }]
    - message: Grey out the seats that are sold
    - message: Zoom in on a phone

# A request to its address wakes it.
- name: feature/waiting-list
  commits:
    - message: Queue for a concert that is sold out
      launch: { team: box-office, purpose: qa }
      later: sleep

# A leftover, to recover in Clean-up.
- name: fix/seat-prices
  commits:
    - message: Show each seat's price
      launch: { team: box-office, purpose: review }
      later: lose-record

- name: feature/refunds
  commits:
    - message: Add a button to return a ticket
