fabmark_component(bootstrap SOURCES socket.cpp USES fabmark_core)
