ingot_add_plugin(incremental incremental.c header.c microbatch.c steps.c)
