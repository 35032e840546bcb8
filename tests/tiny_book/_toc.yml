format: jb-book
root: index
options:
  numbered: true
chapters:
  - file: chapters/squares
