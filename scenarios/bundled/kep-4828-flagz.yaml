apiVersion: gatematrix/v1
kind: Scenario
name: kep-4828-flagz
title: A /flagz page for each component
kep: 4828
source: https://github.com/kubernetes/enhancements/blob/ae9096a5d4eac14d604d6dd56fa77230d5f49a05/keps/sig-instrumentation/4828-component-flagz/README.md
gate: ComponentFlagz
kubernetes: ">=1.33"

matrix:
  scheduler: all

checks:
  - name: the page is served only while the gate is on, and shows the flags in force
    each:
      - http: {component: scheduler, path: /flagz}
        rejected: "!scheduler"
        message: "404"
        says: 'The scheduler ${scheduler ? "serves /flagz" : "answers 404 for /flagz"}.'
      - if: scheduler
        expect: output.contains("ComponentFlagz=true")
        says: The page shows the flags in force.
