site_name: gpu-portal
strict: true
theme:
  name: readthedocs
  highlightjs: false  # It would be loaded from another host.
validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn
nav:
  - index.md
  - Tutorials:
      - tutorials/first-job.md
      - tutorials/failed-job.md
      - tutorials/first-hour.md
  - Using:
      - using/symptoms.md
      - using/advice.md
      - using/workloads.md
      - using/software.md
      - using/scripts.md
      - using/jobs.md
      - using/doctor.md
      - using/alerts.md
      - using/terminal.md
      - using/api.md
  - Running:
      - running/deploy.md
      - running/configure.md
      - running/access.md
      - running/slurm.md
      - running/inventory.md
      - running/content.md
      - running/operate.md
      - running/agent.md
      - running/alerts.md
      - running/history.md
      - running/purchases.md
  - Contributing:
      - contributing/architecture.md
      - contributing/checks.md
      - contributing/log-rules.md
      - figures.md
extra_css: [wrap.css]
