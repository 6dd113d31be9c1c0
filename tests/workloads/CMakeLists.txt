fabmark_test(workloads
  SOURCES kmeans_test.cpp libsvm_test.cpp programs_test.cpp svrg_test.cpp
  USES fabmark_workloads
  RUNS fabmark-kmeans fabmark-svrg)
