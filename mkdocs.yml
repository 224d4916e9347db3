site_name: rocwise
use_directory_urls: false
theme:
  name: readthedocs
  highlightjs: false
markdown_extensions:
  - attr_list
  - tables
exclude_docs: "*.py"
hooks: [docs/hooks.py]
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_style: numpy
            docstring_options:
              warn_missing_types: false
              warn_unknown_params: false
            extensions: [docs/hooks.py]
            filters:
              - "!^_"
              - "!^(of|both|marker|sample|provenance|brief_dict|own_notes|blocks|line|methods|sections|to_cell|to_facts|rate_cells|to_document|called|with_groups|without_record|entries)$"
              - "!^(append|with_claims|describing|compared|at_cutoffs|as_yes_no_tests|of_group|explained|with_whole|covariance_parts|variance_parts|growth_to_settle|method_label|own_verdict)$"
              - "!^(printed_rule|minimum_facts|proportion_methods|judged_on|on_its_own|measured|cells|drawn|more_answers|reproduced_by)$"
            heading_level: 3
            inherited_members: true
            members_order: source
            show_bases: false
            show_root_full_path: false
            show_root_heading: true
            show_root_toc_entry: false
            show_source: false
nav:
  - Home: index.md
  - Guides:
      - From workbook to submission: guide-page.md
      - A device study: guide-plan.md
      - Gating a model release: guide-gate.md
      - From training to release: guide-training.md
      - Pooling: guide-pooling.md
      - Understanding ROC curves: understanding.md
      - Coming from other tools: coming-from.md
  - Topics:
      - Input: input.md
      - One curve: analysis.md
      - Comparing: comparing.md
      - Claims and gates: claims.md
      - Validating predicted risks: risks.md
      - Fitting models: models.md
      - Batches, classes, labels and users: machine-learning.md
      - Time to an event: survival.md
      - Adjusting for covariates: adjusted.md
      - Reader studies: readers.md
      - Planning: planning.md
      - Figures, reports and the page: reports.md
      - Scale: scale.md
  - Evidence:
      - Methods: methods.md
      - Validation: validation.md
      - Performance: performance.md
  - Reference: reference.md
