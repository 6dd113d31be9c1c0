fabmark_component(links
  SOURCES crew.cpp link_report.cpp links.cpp probe.cpp rounds.cpp survey.cpp surveyor.cpp
  USES fabmark_compare fabmark_launch)
