/* Frames as hand-written assembly makes them. */
	.text

/* No rules, a realigned stack full of old return addresses, and sp kept in another register. */
	.globl like_openblas
like_openblas:
	sub $96, %rsp
	mov %rbx, (%rsp)
	mov %rbp, 8(%rsp)
	mov %r12, 16(%rsp)
	mov %rsp, %rbx
	sub $1152, %rsp
	and $-1024, %rsp
	mov %rdi, %r12
	mov $3, %ebp
1:	call *%r12
	dec %ebp
	jnz 1b
	mov %rbx, %rsp
	mov (%rsp), %rbx
	mov 8(%rsp), %rbp
	mov 16(%rsp), %r12
	add $96, %rsp
	ret

/* The old sp lies behind an array, whose length is in a register. */
	.globl like_openssl
like_openssl:
	.cfi_startproc
	mov %rsp, %rax
	.cfi_def_cfa_register %rax
	push %rbx
	.cfi_offset %rbx, -16
	mov %rsi, %rbx
	neg %rsi
	lea -16(%rsp, %rsi, 8), %rsp
	and $-64, %rsp
	mov %rax, 8(%rsp, %rbx, 8)
	/* CFA = *(rsp + 8 + rbx * 8) + 8 */
	.cfi_escape 0x0f, 10, 0x77, 8, 0x73, 0, 0x38, 0x1e, 0x22, 0x06, 0x23, 8
	call *%rdi
	mov 8(%rsp, %rbx, 8), %rsi
	.cfi_def_cfa %rsi, 8
	mov -8(%rsi), %rbx
	.cfi_restore %rbx
	mov %rsi, %rsp
	.cfi_def_cfa_register %rsp
	ret
	.cfi_endproc

/* Rules that are only right on entry. */
	.globl forgets_its_pushes
forgets_its_pushes:
	.cfi_startproc
	push $1
	push $2
	pop %rax
	pop %rax
	ret
	.cfi_endproc

	.section .note.GNU-stack, "", @progbits
