gpulog_add_part(ring description.c early.c host_ring.c journal.c keeper.c labels.c memory.c names.c
  packet.c ring.c spool.c timeline.c track.c)
