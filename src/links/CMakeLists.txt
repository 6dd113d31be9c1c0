fabmark_component(links
  SOURCES crew.cpp link_report.cpp links.cpp probe.cpp rounds.cpp survey.cpp surveyor.cpp
  USES fabmark_analysis fabmark_job)
