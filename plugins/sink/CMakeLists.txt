ingot_add_plugin(sink sink.c strategy.c watermark.c)
