<?xml version="1.0" encoding="UTF-8"?>
<!-- Gives each process of config/balancer.yaml only the rights that it needs.
     It is NOT TESTED with DDS Security. See docs/safety.md. -->
<policy version="0.2.0">
  <enclaves>
    <!-- Only the Space may call a tool, or publish the heartbeat. -->
    <enclave path="/balancer/space">
      <profiles>
        <profile ns="/" node="space">
          <topics publish="ALLOW">
            <topic>/diagnostics</topic>
            <topic>/parameter_events</topic>
            <topic>/rosout</topic>
            <topic>plexa/intents</topic>
            <topic>plexa/question</topic>
            <topic>plexa/results</topic>
            <topic>plexa/status</topic>
          </topics>
          <topics subscribe="ALLOW">
            <topic>/clock</topic>
            <topic>plexa/bodies/cartpole/state</topic>
            <topic>plexa/events/critical</topic>
            <topic>plexa/events/high</topic>
            <topic>plexa/events/normal</topic>
            <topic>plexa/events/low</topic>
            <topic>plexa/goal</topic>
            <topic>plexa/progress</topic>
            <topic>plexa/status</topic>
            <topic>plexa/still_waiting</topic>
          </topics>
          <services reply="ALLOW">
            <service>plexa/answer</service>
            <service>plexa/approve</service>
            <service>plexa/notes</service>
            <service>plexa/body_request</service>
            <service>plexa/cancel</service>
            <service>plexa/estop</service>
            <service>plexa/get_stats</service>
            <service>plexa/get_picture</service>
            <service>plexa/get_world</service>
            <service>plexa/peek_world</service>
            <service>plexa/report_bad_outcome</service>
            <service>plexa/release</service>
            <service>plexa/reload</service>
            <service>plexa/force_reload</service>
            <service>plexa/resume</service>
            <service>plexa/submit_intent</service>
            <service>~/get_type_description</service>
            <service>~/describe_parameters</service>
            <service>~/get_parameter_types</service>
            <service>~/get_parameters</service>
            <service>~/list_parameters</service>
            <service>~/set_parameters</service>
            <service>~/set_parameters_atomically</service>
          </services>
          <services request="ALLOW">
            <service>plexa/bodies/cartpole/call_tool</service>
            <service>plexa/bodies/cartpole/discover</service>
            <service>plexa/bodies/cartpole/stop</service>
          </services>
          <actions execute="ALLOW">
            <action>plexa/run_goal</action>
            <action>plexa/run_task</action>
          </actions>
        </profile>
      </profiles>
    </enclave>
    <!-- The bodies cannot propose a call, approve one, or resume after a stop. -->
    <enclave path="/balancer/bodies">
      <profiles>
        <profile ns="/" node="cartpole_host">
          <topics publish="ALLOW">
            <topic>/diagnostics</topic>
            <topic>/parameter_events</topic>
            <topic>/rosout</topic>
            <topic>plexa/bodies/cartpole/state</topic>
            <topic>plexa/events/critical</topic>
            <topic>plexa/events/high</topic>
            <topic>plexa/events/normal</topic>
            <topic>plexa/events/low</topic>
            <topic>plexa/progress</topic>
          </topics>
          <topics subscribe="ALLOW">
            <topic>/clock</topic>
            <topic>plexa/status</topic>
          </topics>
          <services reply="ALLOW">
            <service>plexa/bodies/cartpole/call_tool</service>
            <service>plexa/bodies/cartpole/discover</service>
            <service>plexa/bodies/cartpole/stop</service>
            <service>~/get_type_description</service>
          </services>
        </profile>
        <!-- A short-lived node that reads the name of the space file. -->
        <profile ns="/" node="bodies">
          <services reply="ALLOW">
            <service>~/get_type_description</service>
          </services>
        </profile>
      </profiles>
    </enclave>
    <!-- This is for the plexa command. It may contact a body only to stop it. -->
    <enclave path="/balancer/operator">
      <profiles>
        <profile ns="/" node="_plexa_*">
          <topics publish="ALLOW">
            <topic>/parameter_events</topic>
            <topic>plexa/goal</topic>
            <topic>plexa/still_waiting</topic>
          </topics>
          <topics subscribe="ALLOW">
            <topic>plexa/events/critical</topic>
            <topic>plexa/events/high</topic>
            <topic>plexa/events/normal</topic>
            <topic>plexa/events/low</topic>
            <topic>plexa/intents</topic>
            <topic>plexa/progress</topic>
            <topic>plexa/results</topic>
            <topic>plexa/status</topic>
          </topics>
          <services reply="ALLOW">
            <service>~/get_type_description</service>
          </services>
          <services request="ALLOW">
            <service>plexa/bodies/cartpole/stop</service>
            <service>plexa/answer</service>
            <service>plexa/approve</service>
            <service>plexa/notes</service>
            <service>plexa/cancel</service>
            <service>plexa/estop</service>
            <service>plexa/get_stats</service>
            <service>plexa/get_picture</service>
            <service>plexa/get_world</service>
            <service>plexa/peek_world</service>
            <service>plexa/report_bad_outcome</service>
            <service>plexa/release</service>
            <service>plexa/reload</service>
            <service>plexa/force_reload</service>
            <service>plexa/resume</service>
            <service>plexa/submit_intent</service>
          </services>
          <actions call="ALLOW">
            <action>plexa/run_goal</action>
            <action>plexa/run_task</action>
          </actions>
        </profile>
      </profiles>
    </enclave>
  </enclaves>
</policy>
