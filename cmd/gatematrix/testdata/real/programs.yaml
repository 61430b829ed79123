apiVersion: gatematrix/v1
kind: Scenario
name: programs
title: Programs that are hard to end
gate: PodLifecycleSleepAction

matrix:
  apiserver: [on]

checks:
  - name: they run until a signal comes
    each:
      - run: [bash, -c, exec -a in-background sleep 600]
        background: true
      - run:
          - bash
          - -c
          - |
            trap '' TERM INT
            (exec -a ignores-sigterm sleep 600) &
            setsid bash -c 'exec -a left-its-group sleep 600' &
            wait
