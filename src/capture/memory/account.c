#include "capture/memory/account.h"

#include "profile/profile.h"

struct account *account_new(const struct record_head *head)
{
	struct account *account = xnew(struct account);

	account->name = xstrndup(head->comm, COMM_SIZE - 1);
	account_restart(account, head);
	return account;
}

void account_free(struct account *account)
{
	page_table_clear(&account->table);
	free(account->name);
	free(account);
}

static const char *earlier_marker(const struct record_head *head)
{
	if (head->type == RECORD_FOUND)
		return MARKER_BEFORE_BROOD;
	return head->type == RECORD_FORK ? MARKER_INHERITED : NULL;
}

void account_restart(struct account *account, const struct record_head *head)
{
	page_table_clear(&account->table);
	*account = (struct account){
		.who = head->who,
		.name = account->name,
		.was_found = head->type == RECORD_FOUND,
		.earlier_marker = earlier_marker(head),
		.earlier_bytes = earlier_marker(head) ? NOT_MEASURED : 0,
		.labels = NO_ORIGIN,
		.killed_in = NO_ORIGIN,
		.hh = account->hh,
	};
}

bool account_is_alive(const struct account *account)
{
	return account->fate == FATE_ALIVE && !account->has_exited;
}

size_t account_page_count(const struct account *account)
{
	return account->table.pages.count + account->table.gone.count;
}

uint64_t account_rest(const struct account *account)
{
	uint64_t traced = page_table_traced_bytes(&account->table);

	return account->table.resident_bytes > traced ? account->table.resident_bytes - traced : 0;
}

void account_note_size(struct account *account)
{
	if (account->earlier_bytes == NOT_MEASURED)
		account->earlier_bytes = account->unknown_bytes = account_rest(account);
}
