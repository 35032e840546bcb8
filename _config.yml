title: The symmetric perceptron
author: The symperceptron contributors
copyright: "2026"
only_build_toc_files: true

execute:
  execute_notebooks: "off"  # the extension below executes the chapters, through papermill
  stderr_output: warn

parse:
  myst_enable_extensions: [colon_fence, deflist, dollarmath]

bibtex_bibfiles: [references.bib]

html:
  favicon: _static/favicon.svg

latex:
  use_jupyterbook_latex: false

repository:
  url: ""

sphinx:
  extra_extensions:
    - sphinx.ext.autodoc
    - sphinx.ext.napoleon
    - sphinx-mathjax-offline
    - symperceptron.publishing.extension
  recursive_update: true
  config:
    language: en
    slowest_chapters: [monte_carlo, glass, atlas, copies, message_passing, symmetry, stability, linear_potential, finite_size]
    napoleon_use_ivar: true
    napoleon_attr_annotations: false
    autodoc_member_order: bysource
    autodoc_typehints: none  # NumPy's fill three lines, and the docstrings say what is allowed
    bibtex_reference_style: author_year
    bibtex_default_style: plain
    myst_heading_anchors: 3
    nb_merge_streams: true
    nb_render_markdown_format: myst
    nb_code_prompt_show: Show the code
    nb_code_prompt_hide: Hide the code
    mathjax3_config:
      tex:
        packages: {"[-]": [noundefined]}  # an unknown macro is an error, which the tests see
      options:
        menuOptions: {settings: {inTabOrder: false}}  # or every formula is a tab stop
    html_context:
      default_mode: auto
    html_theme_options:
      navbar_persistent: []  # or there are two search boxes
      use_fullscreen_button: false
