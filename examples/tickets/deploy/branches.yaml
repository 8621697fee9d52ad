# The three repositories of tickets are written as examples/shop/branches.yaml describes.
- name: main
  commits:
    - message: Run the box office
