gpulog_add_part(text
  conversion.c digits.c escape.c floating.c format.c frame.c join.c pattern.c plan.c text.c
  timestamp.c value.c)
