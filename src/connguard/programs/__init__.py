"""CDK, Pulumi and SST programs, read without running them and presented as Terraform roots."""
