apiVersion: gatematrix/v1
kind: Scenario
name: kep-4827-statusz
title: A /statusz page for each component
kep: 4827
source: https://github.com/kubernetes/enhancements/blob/ae9096a5d4eac14d604d6dd56fa77230d5f49a05/keps/sig-instrumentation/4827-component-statusz/README.md
gate: ComponentStatusz
kubernetes: ">=1.32"

matrix:
  apiserver: all

checks:
  - name: the page is served only while the gate is on
    each:
      - http: {component: apiserver, path: /statusz}
        rejected: "!apiserver"
        message: "404"
        says: 'The API server ${apiserver ? "serves /statusz" : "answers 404 for /statusz"}.'
      - if: apiserver
        expect: output.matches("Binary version.* 1\\." + string(minor))
        says: The page shows the binary's version.
