version: "2"
run:
  build-tags: [lab]
linters:
  default: standard
  enable: [errorlint, misspell, unconvert, unparam, nolintlint]
  settings:
    misspell:
      ignore-rules: [misspelt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
