fabmark_component(links
  SOURCES crew.cpp findings.cpp links.cpp probe.cpp rounds.cpp survey.cpp
  USES fabmark_analysis fabmark_job)
