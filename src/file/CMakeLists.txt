gpulog_add_part(file
  chunk.c decoder.c encoder.c owner.c pack.c parts.c reader.c scanner.c unpack.c writer.c)
