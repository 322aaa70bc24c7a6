# synthgen writes the stages fit and build: `synthgen build RECIPE` adds a recipe. Other stages are yours.

stages:
  fit:
    foreach: &recipes
      lithuania_signs:
        recipe: recipes/lithuania_signs.yaml
        quoted: recipes/lithuania_signs.yaml
        deps:
          - recipes/lithuania_signs.yaml
    do:
      cmd: PATH="$PATH:.venv/bin:.synthgen/bin" synthgen fit ${item.quoted}
      deps:
        - ${item.deps[0]}
      outs:
        - stores/models/${key}:
            persist: true
  build:
    foreach: *recipes
    do:
      cmd: PATH="$PATH:.venv/bin:.synthgen/bin" synthgen build ${item.quoted}
      deps:
        - ${item.deps[0]}
        - stores/models/${key}
      outs:
        - stores/datasets/${key}:
            persist: true
        - stores/classes/${key}.json:
            persist: true
            cache: false
params:
  - recipes/lithuania_signs.yaml
