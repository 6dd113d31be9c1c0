fabmark_component(links
  SOURCES coordinator.cpp link_end.cpp link_report.cpp links.cpp rounds.cpp survey.cpp survey_leader.cpp
  USES fabmark_compare fabmark_launch fabmark_p2p)
