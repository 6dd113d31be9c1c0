fabmark_component(harness USES fabmark_cli fabmark_schema ${CMAKE_DL_LIBS})
