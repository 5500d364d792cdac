/* SPDX-License-Identifier: MIT */
#include "cli/ucx/transports.h"

#include <stdlib.h>
#include <string.h>
#include <ucp/api/ucp.h>
#include <uct/api/uct.h>

/* A domain that does not open has no lanes, which is what doctor wants to know. */
static void print_domain(uct_component_h component, const char *name)
{
	uct_tl_resource_desc_t *lanes;
	uct_md_config_t *config;
	uct_md_h domain;
	unsigned count;

	if (uct_md_config_read(component, NULL, NULL, &config) != UCS_OK)
		return;
	if (uct_md_open(component, name, config, &domain) == UCS_OK) {
		if (uct_md_query_tl_resources(domain, &lanes, &count) == UCS_OK) {
			for (unsigned i = 0; i < count; i++)
				printf("lane %s/%s\n", lanes[i].tl_name, lanes[i].dev_name);
			uct_release_tl_resource_list(lanes);
		}
		uct_md_close(domain);
	}
	uct_config_release(config);
}

/* Only verbs' domains are opened, or even counted: CUDA's would wake every GPU. */
static void print_component(uct_component_h component)
{
	uct_component_attr_t about = { .field_mask = UCT_COMPONENT_ATTR_FIELD_NAME };

	if (uct_component_query(component, &about) != UCS_OK)
		return;
	printf("component %s\n", about.name);
	about.field_mask = UCT_COMPONENT_ATTR_FIELD_MD_RESOURCE_COUNT;
	if (strcmp(about.name, "ib") != 0 || uct_component_query(component, &about) != UCS_OK)
		return;
	about.field_mask = UCT_COMPONENT_ATTR_FIELD_MD_RESOURCES;
	about.md_resources = calloc(about.md_resource_count + 1, sizeof(*about.md_resources));
	if (about.md_resources && uct_component_query(component, &about) == UCS_OK)
		for (unsigned i = 0; i < about.md_resource_count; i++)
			print_domain(component, about.md_resources[i].md_name);
	free(about.md_resources);
}

int transports_print(void)
{
	uct_component_h *components;
	unsigned count;

	printf("version %s\n", ucp_get_version_string());
	if (uct_query_components(&components, &count) != UCS_OK)
		return -1;
	for (unsigned i = 0; i < count; i++)
		print_component(components[i]);
	uct_release_component_list(components);
	return 0;
}
