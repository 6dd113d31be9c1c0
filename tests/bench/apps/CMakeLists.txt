fabmark_test(
  SOURCES kmeans_test.cpp libsvm_test.cpp programs_test.cpp svrg_test.cpp
  USES fabmark_apps
  RUNS fabmark-kmeans fabmark-svrg)
