fabmark_component(transport USES fabmark_util PkgConfig::libfabric)
