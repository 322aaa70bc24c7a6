# synthgen writes the stages fit and build: `synthgen build RECIPE` adds a recipe. Other stages are yours.
stages:
  fit:
    foreach: &id001
      lithuania_signs:
        recipe: recipes/lithuania_signs.yaml
        quoted: recipes/lithuania_signs.yaml
        deps:
          - recipes/lithuania_signs.yaml
    do:
      cmd: synthgen fit ${item.quoted}
      params:
        - ${item.recipe}:
      deps:
        - ${item.deps[0]}
      outs:
        - stores/models/${key}:
            persist: true
  build:
    foreach: *id001
    do:
      cmd: synthgen build ${item.quoted}
      params:
        - ${item.recipe}:
      deps:
        - ${item.deps[0]}
        - stores/models/${key}
      outs:
        - stores/datasets/${key}:
            persist: true
        - stores/classes/${key}.json:
            persist: true
            cache: false
