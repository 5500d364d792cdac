# Build with: rpmbuild -tb slurm-ib-VERSION.tar.gz

# Slurm loads a plugin only if it was built for the same release, such as 24.05.
%global slurm_number %(echo SLURM_VERSION_NUMBER | cpp -P -imacros slurm/slurm_version.h 2>/dev/null | grep 0x || echo 0)
%global this_slurm %(printf %%d.%%02d $((%{slurm_number} >> 16)) $((%{slurm_number} >> 8 & 255)))
%global next_slurm %(printf %%d.%%02d $((%{slurm_number} >> 16)) $(((%{slurm_number} >> 8 & 255) + 1)))

# Only "slurm-ib ping" and "doctor" use UCX and PMIx, so a login node may do without them.
%global __requires_exclude_from ^%{_libexecdir}/slurm-ib/slurm-ib-ucx$
%global __provides_exclude_from ^%{_libdir}/slurm/

Name:           slurm-ib
Version:        0.3.0
Release:        1.slurm%{this_slurm}%{?dist}
Summary:        InfiniBand port selection and health checks for Slurm
License:        MIT
Source0:        %{name}-%{version}.tar.gz

BuildRequires:  gcc make pkgconfig
BuildRequires:  json-c-devel pmix-devel rdma-core-devel slurm slurm-devel ucx-devel
# The tests need bats, mandoc and Python 3.11, which not every release has: rpmbuild --with check.
%bcond_with check
%if %{with check}
BuildRequires:  bats libcmocka-devel mandoc python3 >= 3.11
%endif
Requires:       slurm >= %{this_slurm}
Requires:       slurm < %{next_slurm}
Recommends:     libibumad libibverbs pmix ucx ucx-ib ucx-ib-mlx5 ucx-rdmacm

%description
A SPANK plugin gives each task the ports nearest to its GPUs or CPUs, and sets
up UCX, Open MPI and NCCL for them. A prolog drains a node whose InfiniBand is
unhealthy. A command shows what both would do, and proves the fabric.

Installing it switches nothing on.

%prep
%autosetup

%build
%configure --with-ucx --with-slurm-plugindir=%{_libdir}/slurm --docdir=%{_docdir}/%{name}
%make_build

%install
%make_install
mkdir -p %{buildroot}%{_localstatedir}/lib/slurm-ib

%check
%if %{with check}
%make_build check
%endif

%preun
if [ "$1" -eq 0 ]; then
	%{_libexecdir}/slurm-ib/warn-if-in-use || :
fi

%postun
if [ "$1" -eq 0 ]; then
	rm -rf %{_localstatedir}/lib/slurm-ib /run/slurm-ib
fi

%files
%dir %{_localstatedir}/lib/slurm-ib
%{_bindir}/slurm-ib
%{_sbindir}/slurm-ib-prolog
%{_libdir}/slurm/spank_ib.so
%{_libexecdir}/slurm-ib/
%{_datadir}/slurm-ib/
%{_datadir}/bash-completion/completions/slurm-ib
%{_mandir}/man[158]/*
%doc %{_docdir}/%{name}/
