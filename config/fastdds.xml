<?xml version="1.0" encoding="UTF-8"?>
<!-- A shared-memory segment large enough for several whole camera frames. -->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>large_shared_memory</transport_id>
      <type>SHM</type>
      <segment_size>67108864</segment_size>
      <port_queue_capacity>4096</port_queue_capacity>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="marble_line" is_default_profile="true">
    <rtps>
      <!-- ROS does not need Fast DDS 3 to look types up, and the thread that does so can crash. -->
      <propertiesPolicy>
        <properties>
          <property><name>fastdds.type_propagation</name><value>disabled</value></property>
        </properties>
      </propertiesPolicy>
      <userTransports>
        <transport_id>large_shared_memory</transport_id>
      </userTransports>
      <!-- A lost announcement otherwise delays discovery by three seconds. -->
      <builtin>
        <discovery_config>
          <leaseAnnouncement><sec>1</sec></leaseAnnouncement>
        </discovery_config>
      </builtin>
    </rtps>
  </participant>
</profiles>
