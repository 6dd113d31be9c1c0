fabmark_component(compare
  SOURCES comparison.cpp curves.cpp escape.cpp judge.cpp link_diagnosis.cpp link_rows.cpp
          matching.cpp metric.cpp point_key.cpp rank_tests.cpp result_set.cpp row_costs.cpp shift.cpp
          verdict_formats.cpp verdict_words.cpp
  USES fabmark_import)
