# One short main per program.
fabmark_program(copy fabmark_roofline)
fabmark_program(compare fabmark_gate)
fabmark_program(ab fabmark_gate)
fabmark_program(report fabmark_gate fabmark_report)
