fabmark_component(html
  SOURCES axis.cpp chart.cpp figure_table.cpp heat_map.cpp page.cpp sections.cpp series.cpp
  USES fabmark_compare)
