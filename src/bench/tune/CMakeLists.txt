fabmark_component(tune USES fabmark_bench_coll)
