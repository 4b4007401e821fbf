"""CloudFormation and SAM templates, presented as Terraform roots so that the same adapters read them."""
