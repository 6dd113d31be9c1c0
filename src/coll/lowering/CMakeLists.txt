fabmark_component(lowering
  SOURCES address_map.cpp binder.cpp device_steps.cpp rank_schedule.cpp
  USES fabmark_algorithms fabmark_cpu fabmark_device fabmark_transport)
