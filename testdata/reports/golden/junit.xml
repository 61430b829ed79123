<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="gatematrix" tests="36" failures="1" errors="1" skipped="8" time="182.000">
 <testsuite name="one-axis [1.33.4]" tests="5" failures="0" errors="0" skipped="0" time="0.000">
  <testcase name="one-axis [1.33.4] kubelet=off" classname="one-axis" time="0.000"></testcase>
  <testcase name="one-axis [1.33.4] kubelet=on" classname="one-axis" time="0.000"></testcase>
  <testcase name="one-axis [1.33.4] kubelet=enable" classname="one-axis" time="0.000"></testcase>
  <testcase name="one-axis [1.33.4] kubelet=disable" classname="one-axis" time="0.000"></testcase>
  <testcase name="one-axis [1.33.4] kubelet=re-enable" classname="one-axis" time="0.000"></testcase>
 </testsuite>
 <testsuite name="kep-3960-sleep-action [1.33.4]" tests="25" failures="1" errors="1" skipped="2" time="0.000">
  <testcase name="kep-3960-sleep-action [1.33.4] apiserver=off,kubelet=off" classname="kep-3960-sleep-action" time="0.000"></testcase>
  <testcase name="kep-3960-sleep-action [1.33.4] apiserver=off,kubelet=on" classname="kep-3960-sleep-action" time="0.000">
   <skipped message="known: writes-settle: The field is dropped every time.">KNOWN  kep-3960-sleep-action  apiserver=off,kubelet=on  phase 1 of 1 (apiserver off, kubelet on)&#xA;  writes-settle, in &#34;a stored hook delays termination only while the kubelet&#39;s gate is on&#34;&#xA;  sleep.yaml:50: kubelet wrote pods/status 3 times&#xA;  known: The field is dropped every time. https://example.com/1&#xA;  logs:   logs/kep-3960-sleep-action/2&#xA;  again:  gatematrix run sleep.yaml --kubernetes 1.33.4 --case apiserver=off,kubelet=on</skipped>
  </testcase>
  <testcase name="kep-3960-sleep-action [1.33.4] apiserver=off,kubelet=enable" classname="kep-3960-sleep-action" time="0.000"></testcase>
  <testcase name="kep-3960-sleep-action [1.33.4] apiserver=off,kubelet=disable" classname="kep-3960-sleep-action" time="0.000"></testcase>
  <testcase name="kep-3960-sleep-action [1.33.4] apiserver=off,kubelet=re-enable" classname="kep-3960-sleep-action" time="0.000"></testcase>
  <testcase name="kep-3960-sleep-action [1.33.4] apiserver=on,kubelet=off" classname="kep-3960-sleep-action" time="0.000"></testcase>
  <testcase name="kep-3960-sleep-action [1.33.4] apiserver=on,kubelet=on" classname="kep-3960-sleep-action" time="0.000"></testcase>
  <testcase name="kep-3960-sleep-action [1.33.4] apiserver=on,kubelet=enable" classname="kep-3960-sleep-action" time="0.000">
   <system-out>not judged: workloads-undisturbed: Pod/a never ran: no node fits (2 objects, 1 case)&#xA;</system-out>
  </testcase>
  <testcase name="kep-3960-sleep-action [1.33.4] apiserver=on,kubelet=disable" classname="kep-3960-sleep-action" time="0.000">
   <failure message="a stored hook delays termination only while the kubelet&#39;s gate is on: expect: kubelet ? elapsed &gt;= duration(&#34;20s&#34;) : elapsed &lt; duration(&#34;15s&#34;)">FAIL  kep-3960-sleep-action  apiserver=on,kubelet=disable  phase 2 of 2 (apiserver on, kubelet off)&#xA;  a stored hook delays termination only while the kubelet&#39;s gate is on&#xA;  sleep.yaml:38: expect: kubelet ? elapsed &gt;= duration(&#34;20s&#34;) : elapsed &lt; duration(&#34;15s&#34;)&#xA;    kubelet = false&#xA;    elapsed = 20.6s&#xA;  logs:   logs/kep-3960-sleep-action/2/kubelet.log&#xA;  again:  gatematrix run sleep.yaml --kubernetes 1.33.4 --case apiserver=on,kubelet=disable</failure>
  </testcase>
  <testcase name="kep-3960-sleep-action [1.33.4] apiserver=on,kubelet=re-enable" classname="kep-3960-sleep-action" time="0.000"></testcase>
  <testcase name="kep-3960-sleep-action [1.33.4] apiserver=enable,kubelet=off" classname="kep-3960-sleep-action" time="0.000">
   <error message="apiserver did not confirm its gate">ERROR  kep-3960-sleep-action  apiserver=enable,kubelet=off  phase 2 of 2 (apiserver on, kubelet off)&#xA;  apiserver did not confirm its gate&#xA;  logs:   logs/kep-3960-sleep-action/2&#xA;  again:  gatematrix run sleep.yaml --kubernetes 1.33.4 --case apiserver=enable,kubelet=off</error>
  </testcase>
  <testcase name="kep-3960-sleep-action [1.33.4] apiserver=enable,kubelet=on" classname="kep-3960-sleep-action" time="0.000"></testcase>
  <testcase name="kep-3960-sleep-action [1.33.4] apiserver=enable,kubelet=enable" classname="kep-3960-sleep-action" time="0.000"></testcase>
  <testcase name="kep-3960-sleep-action [1.33.4] apiserver=enable,kubelet=disable" classname="kep-3960-sleep-action" time="0.000"></testcase>
  <testcase name="kep-3960-sleep-action [1.33.4] apiserver=enable,kubelet=re-enable" classname="kep-3960-sleep-action" time="0.000"></testcase>
  <testcase name="kep-3960-sleep-action [1.33.4] apiserver=disable,kubelet=off" classname="kep-3960-sleep-action" time="0.000"></testcase>
  <testcase name="kep-3960-sleep-action [1.33.4] apiserver=disable,kubelet=on" classname="kep-3960-sleep-action" time="0.000"></testcase>
  <testcase name="kep-3960-sleep-action [1.33.4] apiserver=disable,kubelet=enable" classname="kep-3960-sleep-action" time="0.000"></testcase>
  <testcase name="kep-3960-sleep-action [1.33.4] apiserver=disable,kubelet=disable" classname="kep-3960-sleep-action" time="0.000"></testcase>
  <testcase name="kep-3960-sleep-action [1.33.4] apiserver=disable,kubelet=re-enable" classname="kep-3960-sleep-action" time="0.000"></testcase>
  <testcase name="kep-3960-sleep-action [1.33.4] apiserver=re-enable,kubelet=off" classname="kep-3960-sleep-action" time="0.000"></testcase>
  <testcase name="kep-3960-sleep-action [1.33.4] apiserver=re-enable,kubelet=on" classname="kep-3960-sleep-action" time="0.000"></testcase>
  <testcase name="kep-3960-sleep-action [1.33.4] apiserver=re-enable,kubelet=enable" classname="kep-3960-sleep-action" time="0.000"></testcase>
  <testcase name="kep-3960-sleep-action [1.33.4] apiserver=re-enable,kubelet=disable" classname="kep-3960-sleep-action" time="0.000"></testcase>
  <testcase name="kep-3960-sleep-action [1.33.4] apiserver=re-enable,kubelet=re-enable" classname="kep-3960-sleep-action" time="0.000">
   <skipped message="no check applies"></skipped>
  </testcase>
  <system-out>warning: sleep.yaml:31: Pod has no field spec.hook</system-out>
 </testsuite>
 <testsuite name="unreleased [1.33.4]" tests="5" failures="0" errors="0" skipped="5" time="0.000">
  <testcase name="unreleased [1.33.4] controllerManager=off" classname="unreleased" time="0.000">
   <skipped message="not in this release: the checks held with the gate absent"></skipped>
  </testcase>
  <testcase name="unreleased [1.33.4] controllerManager=on" classname="unreleased" time="0.000">
   <skipped message="1.33.4 lacks the gate"></skipped>
  </testcase>
  <testcase name="unreleased [1.33.4] controllerManager=enable" classname="unreleased" time="0.000">
   <skipped message="1.33.4 lacks the gate"></skipped>
  </testcase>
  <testcase name="unreleased [1.33.4] controllerManager=disable" classname="unreleased" time="0.000">
   <skipped message="1.33.4 lacks the gate"></skipped>
  </testcase>
  <testcase name="unreleased [1.33.4] controllerManager=re-enable" classname="unreleased" time="0.000">
   <skipped message="1.33.4 lacks the gate"></skipped>
  </testcase>
 </testsuite>
 <testsuite name="old [1.33.4]" tests="1" failures="0" errors="0" skipped="1" time="0.000">
  <testcase name="old [1.33.4] all cases" classname="old" time="0.000">
   <skipped message="applies to &lt;1.24"></skipped>
  </testcase>
 </testsuite>
</testsuites>
