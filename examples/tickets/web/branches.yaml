- name: main
  commits:
    - message: List the concerts

# Only this repository has it, so the others give their fallbacks.
- name: feature/seat-map
  commits:
    - message: Draw the hall
      launch: { team: box-office, purpose: review }
    - message: Grey out the seats that are sold
    - message: Zoom in on a phone

- name: feature/refunds
  commits:
    - message: Add a button to return a ticket
