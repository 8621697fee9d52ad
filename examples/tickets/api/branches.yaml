- name: main
  commits:
    - message: Sell tickets

# A branch to set the component to.
- name: release/1.0
  commits:
    - message: Round the booking fee down

- name: develop
  commits:
    - message: Hold a seat for ten minutes

- name: feature/refunds
  commits:
    - message: Pay a returned ticket back
    - message: Confirm a refund by mail
      edits:
        - { file: mailer/refund.txt, to: "Your money is on its way.\n" }
