fabmark_component(launch USES fabmark_coll fabmark_harness)

# Only libfabric calls it, which would not draw it out of the archive.
target_link_options(fabmark_launch INTERFACE LINKER:--undefined=pthread_spin_lock)
