repos:
  - repo: local
    hooks:
      - id: ruff-check
        name: ruff check
        entry: uv run ruff check --force-exclude
        language: system
        types: [python]
      - id: ruff-format
        name: ruff format
        entry: uv run ruff format --force-exclude
        language: system
        types: [python]
      - id: mypy
        name: mypy
        entry: uv run mypy
        language: system
        types: [python]
        pass_filenames: false
      # General scanners miss Wave's tokens, which are short and have no prefix. Made-up ones say EXAMPLE.
      - id: wave-secrets
        name: no Wave token
        language: pygrep
        types: [text]
        entry: >-
          (?i)(bearer\s+|\bwaveapps=|csrf-?token["']?\s*[=:]\s*["']?|(auth|csrf|http)_?token["']?\s*[=:]\s*["']?)(?![\w.~+/=-]*example)(?=[a-z_.~+/=-]*\d)[\w.~+/=-]{20,}
      - id: private-keys
        name: no private key
        language: pygrep
        types: [text]
        entry: "-----BEGIN [A-Z ]*PRIVATE KEY-----"
