<?xml version="1.0" encoding="UTF-8" ?>
<!-- For a camera's driver. Fast DDS's own 0.5 MB of shared memory loses most 1080p frames. -->
<profiles xmlns="http://www.eprosima.com">
  <transport_descriptors><transport_descriptor>
    <transport_id>frames</transport_id><type>SHM</type><segment_size>32000000</segment_size>
  </transport_descriptor></transport_descriptors>
  <participant profile_name="driver" is_default_profile="true">
    <rtps><userTransports><transport_id>frames</transport_id></userTransports></rtps>
  </participant>
</profiles>
