# One short main per program.
fabmark_program(copy fabmark_roofline)
