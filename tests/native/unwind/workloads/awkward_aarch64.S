/* Frames as hand-written assembly makes them. */
	.text

/* No rules, no frame record, and a realigned stack whose old pointer is in another register. */
	.globl like_openblas
like_openblas:
	sub sp, sp, #96
	stp x19, x20, [sp, #16]
	stp x21, x30, [sp, #48]
	mov x19, sp
	sub x9, sp, #1152
	and sp, x9, #-1024
	mov x20, x0
	mov x21, #3
1:	blr x20
	subs x21, x21, #1
	b.ne 1b
	mov sp, x19
	ldp x19, x20, [sp, #16]
	ldp x21, x30, [sp, #48]
	add sp, sp, #96
	ret

/* No rules, a signed return address, and an array of any length below the frame record. */
	.globl like_openssl
like_openssl:
	hint #25 /* paciasp */
	stp x29, x30, [sp, #-64]!
	mov x29, sp
	sub sp, sp, x1, lsl #3
	blr x0
	mov sp, x29
	ldp x29, x30, [sp], #64
	hint #29 /* autiasp */
	ret

/* A leaf that moves sp, without any rules. */
	.globl forgets_its_pushes
forgets_its_pushes:
	stp x0, x1, [sp, #-16]!
	ldp x0, x1, [sp], #16
	ret

	.section .note.GNU-stack, "", @progbits
