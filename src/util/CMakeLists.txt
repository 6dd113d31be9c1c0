fabmark_component(util USES fmt::fmt Threads::Threads)
