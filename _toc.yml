format: jb-book
root: index
parts:
  - caption: Reference
    chapters:
      - file: checks
